function [numbers, rest] = takeNumbers(given, most, name)
%TAKENUMBERS Split off the arguments before the first text, of which the function NAME takes at most MOST.
count = find([cellfun(@(value) ischar(value) || isstring(value), given), true], 1) - 1;
if count > most
    error('cuferry:badArgument', '%s was given too many arguments that are not text. See help cuferry.%s.', name, name);
end
numbers = given(1:count);
rest = given(count + 1:end);
end
