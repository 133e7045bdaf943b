"""Subsets, groups, moments, quantiles, bins and holdouts, each as requests for counts and sums."""
