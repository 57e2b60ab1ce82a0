"""Shot lists: many takes from one spreadsheet."""
