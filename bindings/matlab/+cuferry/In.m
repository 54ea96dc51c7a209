function argument = In(A, varargin)
%IN An array that a kernel reads, split into items.
%   CUFERRY.IN(A) splits A along its last dimension: a matrix into columns, an M-by-N-by-P array into P pages, and a
%   vector into elements. The kernel sees it in column-major order.
%
%   CUFERRY.IN(A, DIM) names that dimension. Give it wherever there may be just one item, since SIZE drops a last
%   length of 1: CUFERRY.IN(W, 2) splits W into columns even if it has only one.
%
%   See also CUFERRY.KERNEL, CUFERRY.OUT, CUFERRY.INOUT, CUFERRY.WHOLE.
argument = cuferry.internal.kernelArgument('In', A, size(A), varargin{:});
end
