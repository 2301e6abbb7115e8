"""What two or more Forage services need."""
