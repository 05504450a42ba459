"""What a user trains and stores: the schema, one Network for each form, and the model file."""

FORMS = ("float", "symbolic", "fixed")
