function [method, run] = parseMethod(pairs)
%PARSEMETHOD Read the name-value pairs of a convolution.
[run, own] = cuferry.internal.parseOptions(pairs, struct('Method', 'auto'));
known = {'auto', 'direct', 'fft'};
method = known{cuferry.internal.choose('method', own.Method, known)};
end
