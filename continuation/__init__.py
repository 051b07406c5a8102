"""Result streams and the cursors that page through them."""
