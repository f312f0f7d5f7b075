"""The desktop application. It shows what `engine` computes, and computes nothing."""
