function answer = isWhole(value)
%ISWHOLE Whether a value is one or more whole numbers.
answer = isnumeric(value) && isreal(value) && ~isempty(value) && all(isfinite(value(:)) & value(:) == fix(value(:)));
end
