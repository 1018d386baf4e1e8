"""What the questions to a chain return. They turn positions into states, and arrays into users' numbers."""
