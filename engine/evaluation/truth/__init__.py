"""Reading ground truth in the forms that users keep it, and finding each sample's share of it."""
