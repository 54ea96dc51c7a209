function samples = optionalLength(name, samples)
%OPTIONALLENGTH Check a positive number of samples. An empty one gives 0, which the library takes for its default.
if isempty(samples)
    samples = 0;
else
    samples = cuferry.internal.integer(name, samples, 1);
end
end
