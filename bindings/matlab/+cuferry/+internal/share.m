function run = share(run, started, part, parts)
%SHARE Return the run options for one of several equal parts of an operation that began at the tic STARTED.
if run.TimeLimit > 0
    left = run.TimeLimit - toc(started);
    if left <= 0
        error('cuferry:timeLimit', 'The time limit of %g s passed before part %d of %d.', run.TimeLimit, part, parts);
    end
    run.TimeLimit = left;
end
if ~isempty(run.Progress)
    tell = run.Progress;
    run.Progress = @(fraction) tell((part - 1 + fraction) / parts);
end
end
