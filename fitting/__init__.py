"""Scripts that make the fitted models again, from the labelled data beside the checkout."""
