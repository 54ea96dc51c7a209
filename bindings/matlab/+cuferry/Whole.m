function argument = Whole(A)
%WHOLE An array that every item of a kernel may read.
%   CUFERRY.WHOLE(A) sends all of A once, in column-major order. It must fit on the GPU.
%
%   See also CUFERRY.KERNEL, CUFERRY.IN.
argument = cuferry.internal.kernelArgument('Whole', A, size(A));
end
