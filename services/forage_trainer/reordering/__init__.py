"""What the composer and the session model share: both learn to reorder the default's best pictures."""
