"""The local servers: the review page and the look-ups, behind one set of guards."""
