"""What the network costs on its chip, and on all the others."""
