"""One measure for each kind of answer."""
