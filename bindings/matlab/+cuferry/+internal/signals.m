function X = signals(name, X, vectorOnly)
%SIGNALS Check an argument of a convolution, and return it with a signal in each column, in a class the library reads.
X = cuferry.internal.batch(name, X);
if vectorOnly && ~iscolumn(X)
    cuferry.internal.fail('badArgument', '%s must be a vector.', name);
elseif ~ismatrix(X)
    cuferry.internal.fail('badArgument', '%s has %d dimensions, but must be a vector or a matrix.', name, ndims(X));
end
end
