function x = realVector(name, x)
%REALVECTOR Check that an argument is a real vector or empty, and return it as a dense array of its own class.
x = cuferry.internal.realMatrix(name, x);
if ~isvector(x) && ~isempty(x)
    cuferry.internal.fail('badArgument', '%s must be a vector.', name);
end
end
