function longJob(varargin)
%LONGJOB Start a job of many seconds, with a result of 256 MiB, which something must end.
X = zeros(8192, 2048, 'single');
cuferry.pdist2(X, X, 'Threads', 1, 'LaunchBudget', 2e-5, varargin{:});
end
