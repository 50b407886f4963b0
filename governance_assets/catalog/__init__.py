"""What people ask about data, and what stewards say of it."""
