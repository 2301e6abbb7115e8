"""What to ask next: the phrases that best split the documents which a need still leaves likely."""
