"""Cost function networks in the two formats of toulbar2 1.4, .wcsp and .cfn."""
