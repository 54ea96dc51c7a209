function value = positive(name, value)
%POSITIVE Check that an argument is one finite number above 0, and return it as a double.
cuferry.internal.requireNumbers(name, value);
if ~isreal(value) || ~isscalar(value) || ~(value > 0 && isfinite(value))
    cuferry.internal.fail('badArgument', '%s must be one positive number.', name);
end
value = full(double(value));
end
