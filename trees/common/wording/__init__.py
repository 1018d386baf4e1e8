"""Values as text, and sentences that keep their parts."""
