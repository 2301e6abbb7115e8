"""The nine rankers. Each scores a query and a passage; one lesson teaches them all."""
