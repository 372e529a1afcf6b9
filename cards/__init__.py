"""Shows results: cards, figures and the HTML report."""
