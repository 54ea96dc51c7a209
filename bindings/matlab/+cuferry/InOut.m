function argument = InOut(A, varargin)
%INOUT An array that a kernel changes, split into items.
%   CUFERRY.INOUT(A) and CUFERRY.INOUT(A, DIM) split A as CUFERRY.IN does. The kernel's RUN returns the changed array,
%   and A stays as it is.
%
%   See also CUFERRY.KERNEL, CUFERRY.IN, CUFERRY.OUT.
argument = cuferry.internal.kernelArgument('InOut', A, size(A), varargin{:});
end
