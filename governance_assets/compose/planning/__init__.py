"""Plans dataflows from semantic descriptions of components. It knows nothing of specs.

A *stream* is a set of data elements and an RDF graph that describes them. A *component* matches patterns
against its input streams, and gives output streams. An *exemplar*, such as `__x`, stands for an object that
a component creates.
"""
