"""`forage eval`: judged queries in; measures, significance, run files and a plot out."""
