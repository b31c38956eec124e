"""Features, subspace classifiers, and the matchers built from them."""
