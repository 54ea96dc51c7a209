function varargout = gateway(varargin) %#ok<STOUT>
%GATEWAY Stands in for the MEX file of the same name, which takes precedence once it is built.
error('cuferry:build', 'cuferry''s MEX gateway has not been compiled. Run cuferry.build first.');
end
