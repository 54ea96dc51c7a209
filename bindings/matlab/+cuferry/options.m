function names = options()
%OPTIONS The name-value options that every cuferry operation takes.
%   NAMES = CUFERRY.OPTIONS() returns their names, which may be given in any letter case.
%
%   'Device'        'auto' (default), 'cpu', 'gpu', part of a GPU's name, 'all', or one or more indices from
%                   CUFERRY.DEVICES. These start at 0, as in CUDA and in cuferry's messages.
%   'MemoryLimit'   The most memory to take on each GPU: bytes, or text such as '512M'.
%   'Streams'       The most CUDA streams for each GPU, 1 to 64.
%   'Threads'       The most threads that compute on the CPU.
%   'LaunchBudget'  The longest that one kernel launch should take, in seconds (default 0.05).
%   'TimeLimit'     Seconds after which to give up with the error cuferry:timeLimit. Inf is no limit.
%   'Progress'      A function handle, called with the fraction done about 20 times a second. An error in it
%                   cancels the operation and is raised again.
%
%   See also CUFERRY.PDIST2, CUFERRY.DEVICES.
names = {'Device', 'MemoryLimit', 'Streams', 'Threads', 'LaunchBudget', 'TimeLimit', 'Progress'};
end
