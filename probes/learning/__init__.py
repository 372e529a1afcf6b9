"""What a network gets right, and which classes it overuses, as it learns (Dankers et al. 2021, section 3)."""
