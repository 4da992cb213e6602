"""Result records to tables and figures. Imports neither Lightning nor a model."""
