function index = choose(what, given, choices, yielding)
%CHOOSE Find text among the choices, in any letter case; an unambiguous beginning is enough.
%   The choices in YIELDING give way to the others where they share a beginning.
if isstring(given) && isscalar(given)
    given = char(given);
end
if ~ischar(given) || ~isrow(given) || isempty(given)
    cuferry.internal.fail('badArgument', 'The %s must be one of these texts: %s.', what, strjoin(choices, ', '));
end
index = find(strcmpi(given, choices));
if isempty(index)
    index = find(strncmpi(given, choices, numel(given)));
end
if ~isscalar(index) && nargin > 3
    index = index(~ismember(choices(index), yielding));
end
if ~isscalar(index)
    cuferry.internal.fail('badArgument', 'The %s ''%s'' is unknown or ambiguous. Choose from: %s.', ...
        what, given, strjoin(choices, ', '));
end
end
