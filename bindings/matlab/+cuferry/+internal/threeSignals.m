function [signals, finish] = threeSignals(X, Y, Z)
%THREESIGNALS Check the signals of a bispectrum, and return a cell of X alone or of all three, as SAMEPRECISION does.
signals = {cuferry.internal.batch('X', X)};
if ~isempty(Y) || ~isempty(Z)
    if isempty(Y) || isempty(Z)
        cuferry.internal.fail('badArgument', 'A cross-bispectrum needs both Y and Z.');
    end
    signals = [signals, {cuferry.internal.batch('Y', Y), cuferry.internal.batch('Z', Z)}];
    sizes = cellfun(@size, signals, 'UniformOutput', false);
    if ~isequal(sizes{:})  % the library would give these sizes in reverse
        cuferry.internal.fail('badArgument', 'X, Y and Z must have one size, but have %s, %s and %s.', ...
            mat2str(size(X)), mat2str(size(Y)), mat2str(size(Z)));
    end
end
[signals, finish] = cuferry.internal.samePrecision(signals);
end
