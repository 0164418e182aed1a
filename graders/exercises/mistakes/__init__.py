"""The mistakes that students make, with their French hints: a module per topic."""
