"""Running Forage: one service alone, or all of them and their Redis servers under one supervisor."""
