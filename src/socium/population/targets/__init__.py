"""Reading targets from tables as people and census offices write them."""
