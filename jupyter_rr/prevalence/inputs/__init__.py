"""The settings of a fit, and the validation of the table and of the predictors."""
