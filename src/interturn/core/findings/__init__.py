"""What is made of the data: measurements, baselines and diagnoses."""
