"""What users fill in and are shown, whichever toolkit draws it. This file imports nothing."""
