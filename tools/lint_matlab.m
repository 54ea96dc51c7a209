% Parses the MATLAB package and its examples, and fails on syntax that Octave knows to be its own.
files = glob({'bindings/matlab/+cuferry/*.m', 'bindings/matlab/+cuferry/*/*.m', 'examples/matlab/*.m'});
assert(~isempty(files), 'Run this from the root of the checkout.');
for k = 1:numel(files)
    % The parser warns of operators such as != and +=, but not of these.
    code = regexprep(fileread(files{k}), '''[^''\n]*''|%[^\n]*', '');
    found = regexp(code, '["#]|\<(end(if|for|while|function|switch|_try_catch)|unwind_protect|printf)\>', 'match');
    assert(isempty(found), '%s uses %s, which is not the same in MATLAB.', files{k}, strjoin(found, ' '));
    warning('error', 'Octave:language-extension');
    __parse_file__(files{k});
    warning('off', 'Octave:language-extension');
end
