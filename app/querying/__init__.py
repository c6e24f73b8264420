"""What the read routes share: their parameters, periods, bodies and formats."""
