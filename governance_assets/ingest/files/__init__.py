"""The one reader of users' files, as people and programs save them."""
