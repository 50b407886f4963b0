"""The engine that fits models on Spark MLlib. Only `driver` imports pyspark, in a process of its own."""
