"""What costs a run its accuracy, in plain words, and the settings that win it back."""
