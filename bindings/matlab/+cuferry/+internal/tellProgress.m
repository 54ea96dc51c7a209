function failure = tellProgress(listener, fraction)
%TELLPROGRESS Call the user's function, and return its error, which must not unwind through the library.
failure = [];
try
    listener(fraction);
catch caught
    failure = struct('identifier', caught.identifier, 'message', caught.message);
    if isempty(failure.identifier)
        failure.identifier = 'cuferry:cancelled';
    end
end
end
