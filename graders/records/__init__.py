"""What is known of each student: results, marks, deadlines, standing. It runs no student code."""
