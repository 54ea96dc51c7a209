function report = lastReport()
%LASTREPORT Where and how the last operation ran.
%   REPORT = CUFERRY.LASTREPORT() describes the last operation that reached the library, failed or not.
%
%   operation, status, method               What ran, how it ended ('ok'), and by which algorithm
%   device, reason                          'CPU' or 'GPU 0 (its name)', and why there
%   gpus, streams, threads                  How many worked
%   chunks, launches                        How the job was split
%   longestLaunch, kernelTime, totalTime    Seconds
%   peakGpuBytes, peakHostBytes             Memory, without the arguments and the result
%   bytesToGpu, bytesFromGpu                What crossed the bus
%   replanned                               True if a failed allocation forced smaller pieces
%   moved                                   True if 'auto' left a failing GPU in mid-job
%   itemsDone                               How many items a CUFERRY.KERNEL finished
%
%   See also CUFERRY.DEVICES.
report = cuferry.internal.gateway('last_report');
end
