"""Model serving: text and pictures to vectors and patch vectors."""
